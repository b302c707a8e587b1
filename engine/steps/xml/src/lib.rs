//! The steps that read and write XML. No entity or document type reaches a file or a host.

mod add_xml;
mod decoding;
mod get_xml_data;
mod pieces;
mod writing;
mod xml_input_stream;
mod xml_join;
mod xml_output;
mod xpath;
mod xsd_validator;
mod xsl_transformation;
mod xslt;

samovar_runtime::register! {
    external get_xml_data::GetXmlData,
    external xml_input_stream::XmlInputStream,
    external xml_output::XmlOutput,
    map add_xml::AddXml,
    task xsl_transformation::XsltStep,
    task xsd_validator::XsdStep,
    entry xsd_validator::XsdEntry,
    entry xsl_transformation::XsltEntry,
    task xml_join::XmlJoin,
}
