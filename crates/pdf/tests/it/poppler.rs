//! Reads a PDF back with programs that share no code with ours.

use std::path::Path;
use std::process::Command;

fn run<T>(pdf: &[u8], steps: impl FnOnce(&Path) -> T) -> T {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("copy.pdf"), pdf).unwrap();
    steps(directory.path())
}

fn output(directory: &Path, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(directory).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !complaints.contains("Syntax"), "{program}: {complaints}");
    String::from_utf8(output.stdout).unwrap()
}

/// The text in the order in which it was drawn, with a form feed after each page.
pub fn text(pdf: &[u8]) -> String {
    run(pdf, |directory| output(directory, "pdftotext", &["-raw", "-enc", "UTF-8", "copy.pdf", "-"]))
}

/// What the QR codes on the first page say, sorted.
pub fn codes(pdf: &[u8]) -> Vec<String> {
    let decoded = run(pdf, |directory| {
        output(directory, "pdftoppm", &["-r", "200", "-gray", "-singlefile", "copy.pdf", "page"]);
        output(
            directory,
            "zbarimg",
            &["--quiet", "--raw", "--nodbus", "-Sdisable", "-Sqrcode.enable", "page.pgm"],
        )
    });
    let mut codes: Vec<_> = decoded.lines().map(str::to_owned).collect();
    codes.sort();
    codes
}

/// The colours at some places on the first page, given in points from its top left corner.
pub fn colours(pdf: &[u8], places: &[(usize, usize)]) -> Vec<[u8; 3]> {
    const SIDE: usize = 200;
    let page = run(pdf, |directory| {
        let side = SIDE.to_string();
        output(
            directory,
            "pdftoppm",
            &["-r", "72", "-W", &side, "-H", &side, "-singlefile", "copy.pdf", "page"],
        );
        std::fs::read(directory.join("page.ppm")).unwrap()
    });
    let (pixels, _) = page[page.len() - SIDE * SIDE * 3..].as_chunks();
    places.iter().map(|(x, y)| pixels[y * SIDE + x]).collect()
}
