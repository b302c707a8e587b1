//! The steps that route, hold or pass on rows, or run other documents, one a file.

mod abort;
mod append_streams;
mod block_until_steps_finish;
mod blocking_step;
mod called;
mod detect_empty_stream;
mod detect_last_row;
mod dummy;
mod filter_rows;
mod injector;
mod job_executor;
mod mapping;
mod mapping_input;
mod mapping_output;
mod metadata_injection;
mod prioritize_streams;
mod single_threader;
mod socket_reader;
mod socket_writer;
mod switch_case;
mod transformation_executor;

samovar_runtime::register! {
    task abort::Abort,
    task append_streams::AppendStreams,
    task block_until_steps_finish::BlockUntilStepsFinish,
    task blocking_step::BlockingStep,
    task detect_empty_stream::DetectEmptyStream,
    task detect_last_row::DetectLastRow,
    map dummy::Dummy,
    map filter_rows::FilterRows,
    map injector::Injector,
    external job_executor::JobExecutor,
    external mapping::Mapping,
    map mapping_input::MappingInput,
    map mapping_output::MappingOutput,
    external metadata_injection::MetadataInjection,
    task prioritize_streams::PrioritizeStreams,
    external single_threader::SingleThreader,
    task socket_reader::SocketReader,
    external socket_writer::SocketWriter,
    map switch_case::SwitchCase,
    external transformation_executor::TransformationExecutor,
}
