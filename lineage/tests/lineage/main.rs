mod documents;
mod recorded;
