//! What `kwit export` and `kwit inbox` say that they leave out.

use serde_json::json;

use crate::site::{SELLER, Site, fa3};

/// `local` has sold one invoice to `buyer`, which has fetched it.
fn one_sale() -> Site {
    let site = Site::new().with("KWIT_TOKEN", "any");
    site.write("one.xml", fa3(SELLER, "FV/1"));
    site.kwit("send one.xml --receipts receipts").exits(0);
    site.kwit("credentials add --client buyer --nip 1111111111 --sync").exits(0);
    site.kwit("inbox --client buyer").exits(0).says("FV/1");
    site
}

#[test]
fn a_client_with_only_purchases_gets_no_file_and_the_command_that_gives_them() {
    let site = one_sale();
    let run = site.kwit("export --client buyer --month 2026-12 -o out.zip").exits(1);
    let run = run.says("Received invoices that are not in this export: 1.").says("No file was written");
    assert!(run.out.is_empty() && !site.path("out.zip").exists());
    let advised = run.err.split('`').nth(1).unwrap().strip_prefix("kwit ").unwrap();
    site.kwit(advised).exits(0).says("1 saved");

    let other_month = site.kwit("export --client buyer --month 2026-11 --format csv -o -").exits(1);
    assert!(other_month.out.is_empty() && !other_month.err.contains("Received"));
    site.kwit("export --client byer").exits(1).says("no client `byer`");
}

#[test]
fn a_client_with_only_sales_gets_no_inbox_table_or_folder() {
    let site = one_sale();
    for command in ["inbox --client local --no-sync --csv", "inbox saved --client local --no-sync"] {
        let run = site.kwit(command).exits(1).says("not in this export: 1. `kwit export --client local`");
        assert!(run.out.is_empty() && !site.path("saved").exists());
    }
    site.kwit("inbox saved").exits(0).says("Sent invoices that are not in this export: 1.").says("1 saved");
    site.kwit("inbox saved --client buyer --month 2026-11").exits(0).says("nothing to export");
}

#[test]
fn an_export_that_is_not_whole_is_written_and_says_what_it_lacks() {
    let site = one_sale();
    assert_eq!(site.kwit("export --client local").exits(0).err, "");
    site.write("two.xml", fa3(SELLER, "FV/2"));
    site.kwit("send --no-wait two.xml").exits(3);
    let row = site.kwit("export --json").exits(0).says("Invoices with no receipt in this export: 1.").row();
    assert_eq!(row["left_out"], json!({"received": 1, "sent": 0, "documents": 0, "receipts": 1}));
}
