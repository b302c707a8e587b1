//! The endpoints that only look: at the server, an object, or the rows of a step.

use axum::http::StatusCode;
use samovar_runtime::{
    Error, Result,
    document::{Element, Kind},
    values::Batch,
};

use super::{Call, Carte, Reply, page::Page, picture, running::Sniff};
use crate::protocol::{Status, tag, write_rows};

const SNIFFED_ROWS: usize = 10;
const MAX_SNIFFED_ROWS: usize = 10_000;

impl Carte {
    /// `others` are listed beside the server's own objects.
    pub fn status(&self, call: &Call, others: Vec<Status>) -> Reply {
        self.status_of(call, &self.objects.all().iter().map(|object| object.brief()).chain(others).collect::<Vec<_>>())
    }

    /// For a caller who may see nothing but `listed`.
    pub fn status_of(&self, call: &Call, listed: &[Status]) -> Reply {
        if !call.wants_xml() {
            return Page::of_server(listed, &self.config).into();
        }
        let list = |name, kind| Element::holding(name, listed.iter().filter(|it| it.kind == kind).map(Status::write));
        let head = [tag("statusdesc", "Online"), tag("samovar_version", env!("CARGO_PKG_VERSION"))];
        let lists = [list("transstatuslist", Kind::Transformation), list("jobstatuslist", Kind::Job)];
        Reply::xml(&Element::holding("serverstatus", head.into_iter().chain(self.machine.figures()).chain(lists)))
    }

    pub(super) fn object_status(&self, kind: Kind, call: &Call) -> Result<Reply> {
        match self.object(kind, call) {
            Ok(object) => Ok(call.tell(&object.status(call.number("from")?.unwrap_or(0), call.is_on("progress")))),
            // Kettle crashes here, and its clients expect an error status.
            Err(error) if kind == Kind::Transformation && !call.get("id").is_empty() => {
                Ok(call.refuse(&error).with_status(StatusCode::NOT_FOUND))
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn image(&self, kind: Kind, call: &Call) -> Result<Reply> {
        let object = self.object(kind, call)?;
        Ok(Reply::new(
            "image/png",
            picture::draw(&object.work.source.document, object.run().and_then(|run| run.progress()))?,
        ))
    }

    pub(super) fn sniff(&self, call: &Call) -> Result<Reply> {
        let object = self.objects.find(Kind::Transformation, call.get("trans"), call.get("id"))?;
        let step = call.get("step");
        let is_input = call.get("type").eq_ignore_ascii_case("input");
        let rows = call.number("lines")?.filter(|rows| *rows > 0).unwrap_or(SNIFFED_ROWS).min(MAX_SNIFFED_ROWS);
        let copy = call.number("copynr")?.unwrap_or(0);
        let batches = object.run().and_then(|run| run.sniff(Sniff { step: step.into(), copy, is_input, rows }));
        let batches = batches
            .ok_or_else(|| Error::new(format_args!("{} runs no copy {copy} of a step [{step}]", object.title())))?;
        if !call.wants_xml() {
            return Ok(Page::of_rows(step, &batches).into());
        }
        let mut tags = if batches.is_empty() { vec![tag("row-meta", "")] } else { write_rows(&batches) };
        tags.insert(1, tag("nr_rows", batches.iter().map(Batch::len).sum::<usize>()));
        Ok(Reply::xml(&Element::holding("step-sniff", tags)))
    }
}
