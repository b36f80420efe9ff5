//! Prometheus' text format.

use std::fmt::{Display, Write};

use kwit_core::Environment;

pub(super) type Labels<'a> = &'a [(&'a str, &'a dyn Display)];

/// A page of metrics. Every sample is labelled with the environment.
pub(super) struct MetricsWriter {
    text: String,
    environment: Environment,
    /// The metric whose samples are being written.
    name: &'static str,
}

impl MetricsWriter {
    pub fn new(environment: Environment) -> Self {
        Self { text: String::new(), environment, name: "" }
    }

    pub fn gauge(&mut self, name: &'static str, help: &str) {
        self.begin(name, "gauge", help);
    }

    pub fn counter(&mut self, name: &'static str, help: &str) {
        self.begin(name, "counter", help);
    }

    pub fn histogram(&mut self, name: &'static str, help: &str) {
        self.begin(name, "histogram", help);
    }

    pub fn sample(&mut self, labels: Labels<'_>, value: impl Display) {
        self.part("", labels, value);
    }

    /// A sample whose name has a suffix, as a histogram's do.
    pub fn part(&mut self, suffix: &str, labels: Labels<'_>, value: impl Display) {
        let _ = write!(self.text, "{}{suffix}{{environment=\"{}\"", self.name, self.environment);
        for (label, text) in labels {
            let text = text.to_string().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            let _ = write!(self.text, ",{label}=\"{text}\"");
        }
        let _ = writeln!(self.text, "}} {value}");
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn begin(&mut self, name: &'static str, kind: &str, help: &str) {
        self.name = name;
        let _ = writeln!(self.text, "# HELP {name} {help}\n# TYPE {name} {kind}");
    }
}
