//! Tables that read well in a terminal and are Markdown too.

use std::fmt;

/// What a column holds.
#[derive(Clone, Copy)]
pub enum Kind {
    /// A measurement, with this many decimals.
    Figure(usize),
    /// Ours over a peer's. The table ends with the geometric mean and the worst.
    Ratio,
}

pub struct Table {
    subject: &'static str,
    columns: Vec<(String, Kind)>,
    rows: Vec<(String, Vec<f64>)>,
}

impl Table {
    /// `subject` heads the column of names.
    pub fn new(subject: &'static str) -> Self {
        Self { subject, columns: Vec::new(), rows: Vec::new() }
    }

    pub fn column(&mut self, title: impl Into<String>, kind: Kind) -> &mut Self {
        self.columns.push((title.into(), kind));
        self
    }

    /// NaN leaves a cell empty.
    pub fn row(&mut self, name: impl Into<String>, values: impl IntoIterator<Item = f64>) {
        self.rows.push((name.into(), values.into_iter().collect()));
    }

    fn summary(&self, name: &str, reduce: fn(&[f64]) -> f64) -> (String, Vec<f64>) {
        let cell = |(column, (_, kind)): (usize, &(String, Kind))| match kind {
            Kind::Ratio => reduce(&self.rows.iter().map(|(_, values)| values[column]).collect::<Vec<_>>()),
            Kind::Figure(_) => f64::NAN,
        };
        (name.to_owned(), self.columns.iter().enumerate().map(cell).collect())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = self.rows.clone();
        if rows.len() > 1 && self.columns.iter().any(|(_, kind)| matches!(kind, Kind::Ratio)) {
            let mean =
                |ratios: &[f64]| (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
            rows.push(self.summary("geometric mean", mean));
            rows.push(self.summary("worst", |ratios| ratios.iter().copied().fold(f64::NAN, f64::max)));
        }
        let cell = |(value, (_, kind)): (&f64, &(String, Kind))| match kind {
            _ if value.is_nan() => String::new(),
            Kind::Figure(decimals) => format!("{value:.decimals$}"),
            Kind::Ratio => format!("{value:.2}"),
        };
        let titles = self.columns.iter().map(|(title, _)| title.clone());
        let mut lines: Vec<Vec<String>> = vec![[self.subject.to_owned()].into_iter().chain(titles).collect()];
        for (name, values) in &rows {
            lines.push([name.clone()].into_iter().chain(values.iter().zip(&self.columns).map(cell)).collect());
        }
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0).max(2);
        let widths: Vec<usize> = (0..=self.columns.len()).map(width).collect();
        let rule = |(column, &width): (usize, &usize)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" };
        lines.insert(1, widths.iter().enumerate().map(rule).collect());
        for line in &lines {
            write!(f, "| {:1$} |", line[0], widths[0])?;
            line.iter().zip(&widths).skip(1).try_for_each(|(cell, width)| write!(f, " {cell:>width$} |"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_get_a_geometric_mean_and_a_worst() {
        let mut table = Table::new("kernel");
        table.column("ms", Kind::Figure(1)).column("ratio", Kind::Ratio);
        table.row("a", [1.0, 0.5]);
        table.row("b", [12.0, 8.0]);
        let expected = "\
| kernel         |   ms | ratio |
| -------------- | ---: | ----: |
| a              |  1.0 |  0.50 |
| b              | 12.0 |  8.00 |
| geometric mean |      |  2.00 |
| worst          |      |  8.00 |
";
        assert_eq!(table.to_string(), expected);
    }
}
