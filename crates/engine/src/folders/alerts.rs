//! Alerts about refused files, and about folders that do not work.

use std::time::Duration;

use kwit_store::{AlertKind, AlertSubject, CareFilter, FileAlarm, FolderRecord, Tx};

use super::shown_folder;
use crate::{Engine, Result, monitoring::NewAlert};

/// Files with one cause that come within this time share an alert.
const FILE_INTERVAL: Duration = Duration::from_secs(60);
/// A folder's problem is told again after this.
const FOLDER_INTERVAL: Duration = Duration::from_secs(24 * 3600);

impl Engine {
    pub(crate) async fn alert_on_folders(&self) -> Result<()> {
        let owed = self.read(|_, tx| {
            let (mut folders, mut alarms) = (tx.folders_in_care(&CareFilter::default())?, tx.file_alarms()?);
            let signs: Vec<_> = folders.iter().map(folder_sign).chain(alarms.iter().map(file_sign)).collect();
            if !signs.is_empty() {
                let known = tx.known_signs(&signs.iter().map(String::as_str).collect::<Vec<_>>())?;
                folders.retain(|it| !known.contains(&folder_sign(it)));
                alarms.retain(|it| !known.contains(&file_sign(it)));
            }
            Ok((folders, alarms))
        });
        let (folders, alarms) = owed.await?;
        for record in folders {
            self.change(move |engine, tx| engine.raise_for_folder(tx, record)).await?;
        }
        for alarm in alarms {
            self.change(move |engine, tx| engine.raise_for_files(tx, alarm)).await?;
        }
        Ok(())
    }

    fn raise_for_folder(&self, tx: &mut Tx<'_>, record: FolderRecord) -> Result<()> {
        let (sign, folder) = (folder_sign(&record), shown_folder(record, tx.now()));
        let Some(problem) = folder.problem else { return Ok(()) };
        let about =
            AlertSubject { client: Some(folder.client), code: Some(problem.code), ..Default::default() };
        let alert = NewAlert { kind: AlertKind::CareNeeded, message: problem.message, about };
        self.raise_once(tx, &sign, FOLDER_INTERVAL, alert)
    }

    fn raise_for_files(&self, tx: &mut Tx<'_>, alarm: FileAlarm) -> Result<()> {
        if tx.count_occurrence(&file_sign(&alarm), FILE_INTERVAL)? > 1 {
            return Ok(());
        }
        let count = tx.mark_file_alarm_told(&alarm)?;
        if count == 0 {
            return Ok(());
        }
        let FileAlarm { client, code, is_late, deadline_at } = alarm;
        let files = format!("{count} file{} in a watched folder", if count == 1 { "" } else { "s" });
        let (kind, message) = match is_late {
            true => (AlertKind::DeadlinePassed, format!("The deadline has passed for {files}: {code}.")),
            false => (AlertKind::CareNeeded, format!("{files} entered the care list: {code}.")),
        };
        let about =
            AlertSubject { client: Some(client), code: Some(code), count, deadline_at, ..Default::default() };
        self.raise(tx, NewAlert { kind, message, about })
    }
}

/// A problem that comes and goes is told at most once an hour.
fn folder_sign(record: &FolderRecord) -> String {
    format!("folder {} {} {}", record.folder.id, record.code(), record.care_at.as_second() / 3600)
}

fn file_sign(alarm: &FileAlarm) -> String {
    format!("files {} {} {}", alarm.client, alarm.code, alarm.is_late)
}
