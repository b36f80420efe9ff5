-- How each watched folder was when a server last looked at it.
CREATE TABLE watched_folders (
    key {key},
    id TEXT NOT NULL UNIQUE,
    path TEXT NOT NULL,
    client TEXT NOT NULL REFERENCES clients ON DELETE CASCADE,
    problem TEXT,
    care_at BIGINT NOT NULL, -- when the problem began, or else when the folder will count as unattended
    looked_at BIGINT NOT NULL,
    worked_at BIGINT, -- the last look that found no problem
    node TEXT NOT NULL,
    device TEXT, -- tells a folder that was made anew from the bare mount point of one that is gone
    ignored TEXT NOT NULL
);

-- One row for each invoice of a dropped file, so an archive has many. Those repeat the columns from
-- `file` to `stamp`, since each may be another client's and must be able to go alone.
CREATE TABLE watched_files (
    key {key},
    id TEXT NOT NULL UNIQUE,
    client TEXT NOT NULL REFERENCES clients ON DELETE CASCADE,
    file TEXT NOT NULL,
    folder TEXT NOT NULL,
    folder_path TEXT NOT NULL,
    name {bytes} NOT NULL, -- as the file system has it, which need not be UTF-8
    folded_name TEXT NOT NULL,
    area TEXT NOT NULL,
    slot TEXT NOT NULL,
    stamp TEXT NOT NULL, -- its size and time
    place BIGINT NOT NULL, -- among the file's invoices, from 0
    entry TEXT,
    entry_stem TEXT,
    is_pdf BIGINT NOT NULL,
    state TEXT NOT NULL,
    channel TEXT,
    seller TEXT,
    number TEXT,
    issue_date TEXT,
    invoice TEXT,
    code TEXT,
    problem TEXT,
    findings TEXT NOT NULL,
    deadline_at BIGINT,
    care_at BIGINT, -- only while it is refused or waiting
    told BIGINT NOT NULL, -- 1 after the alert that it needs care, 2 after that of its deadline
    wants_retry BIGINT NOT NULL,
    is_tracked BIGINT NOT NULL, -- whether the file is checked for changes
    is_followed BIGINT NOT NULL, -- whether more results may have to be written
    seen_version BIGINT NOT NULL, -- these two are of the invoice, when its results were last written
    seen_receipt BIGINT NOT NULL,
    written TEXT NOT NULL,
    decided_by TEXT,
    note TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX watched_files_by_client ON watched_files (client, key);
CREATE INDEX watched_files_by_file ON watched_files (file);
CREATE INDEX watched_files_by_name ON watched_files (folder, folded_name, slot, place);
CREATE INDEX watched_files_by_number ON watched_files (number, folder) WHERE number IS NOT NULL;
CREATE INDEX watched_files_by_invoice ON watched_files (invoice) WHERE invoice IS NOT NULL;
CREATE INDEX watched_files_in_care ON watched_files (care_at) WHERE care_at IS NOT NULL;
CREATE INDEX watched_files_tracked ON watched_files (folder) WHERE is_tracked = 1;
CREATE INDEX watched_files_followed ON watched_files (folder, key) WHERE is_followed = 1;
