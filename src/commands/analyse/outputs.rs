//! The files of `--output` and `--report`. Games wait in temporary files, so memory stays level.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use manyply_records::{Header, Rules, Syntax, annotated, record_of};
use manyply_search::{AnyGame, Registry};

use super::game::Game;
use super::{notes, report};
use crate::cli::failure::Failure;
use crate::cli::output_file::OutputFile;
use crate::cli::positions::InputOptions;

pub struct Outputs {
    records: Option<(Spool, Syntax)>,
    report: Option<Spool>,
    /// The game as it was named.
    name: String,
    rules: Rules,
    registry: Registry,
    /// `--moves`, where it has comments or variations to keep.
    movetext: Option<String>,
}

impl Outputs {
    /// Checks that the files can be written, and changes none.
    pub fn check(
        registry: &Registry,
        game: &AnyGame,
        input: &InputOptions,
        records: Option<&Path>,
        report: Option<&Path>,
    ) -> Result<Self, Failure> {
        let real = |path: &Path| fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok();
        let paths =
            Vec::from_iter([input.path(), records, report].into_iter().flatten().filter_map(real));
        if let Some(twice) = (1..paths.len()).find(|&index| paths[..index].contains(&paths[index]))
        {
            return Err(Failure::input(format_args!(
                "'{}' is named twice; give --file, --output and --report a file each",
                paths[twice].display()
            )));
        }
        let rules = Rules::new(registry, &registry.unrestricted(game)?);
        let with_syntax =
            |path| Ok::<_, Failure>((Spool::new(path)?, Syntax::of_file(path, &rules)?));
        let movetext = input
            .position
            .moves
            .clone()
            .filter(|text| !input.is_file() && text.contains(['{', '(', '$']));
        Ok(Self {
            records: records.map(with_syntax).transpose()?,
            report: report.map(Spool::new).transpose()?,
            registry: registry.clone(),
            name: game.name().to_owned(),
            rules,
            movetext,
        })
    }

    pub fn add(&mut self, game: &Game) -> Result<(), Failure> {
        if let Some((_, syntax)) = self.records {
            let header = Header { movetext: self.movetext.as_deref(), ..Header::default() };
            let record = match &game.record {
                Some(record) => record,
                None => &record_of(&game.main_line, header, syntax, &self.rules)?,
            };
            self.copy(&annotated(record, &game.main_line, &notes::of(game)))?;
        }
        match &mut self.report {
            Some(spool) => spool.add(report::section(&self.registry, game).as_bytes()),
            None => Ok(()),
        }
    }

    /// Adds a record as it is.
    pub fn copy(&mut self, record: &[u8]) -> Result<(), Failure> {
        let Some((spool, _)) = &mut self.records else { return Ok(()) };
        spool.add(&[record.trim_ascii(), b"\n\n"].concat())
    }

    /// Writes the files, unless no game has come.
    pub fn finish(self) -> Result<(), Failure> {
        let records = self.records.map_or(Ok(()), |(spool, _)| spool.finish("", ""));
        let head = report::head(&self.name);
        records.and(self.report.map_or(Ok(()), |spool| spool.finish(&head, report::FOOT)))
    }
}

/// A file, and what it will hold.
struct Spool {
    path: PathBuf,
    file: OutputFile,
    body: BufWriter<File>,
    is_empty: bool,
}

impl Spool {
    fn new(path: &Path) -> Result<Self, Failure> {
        let file = OutputFile::check(path)?;
        let body = file.folder().map_or_else(tempfile::tempfile, tempfile::tempfile_in);
        let body = BufWriter::new(body.map_err(|error| Failure::unwritable(path, error))?);
        Ok(Self { path: path.to_owned(), file, body, is_empty: true })
    }

    fn add(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.is_empty = false;
        self.body.write_all(bytes).map_err(|error| Failure::unwritable(&self.path, error))
    }

    fn finish(mut self, head: &str, foot: &str) -> Result<(), Failure> {
        if self.is_empty {
            return Ok(());
        }
        self.file.write(|out| {
            self.body.rewind()?;
            out.write_all(head.as_bytes())?;
            io::copy(self.body.get_mut(), out)?;
            out.write_all(foot.as_bytes())
        })
    }
}
