//! Turning Rhino's own syntax into today's, and finding what a script names.

use std::{collections::BTreeSet, ops::Range};

use super::{tokens::Tokens, word_classes, xml_literals};
use crate::jdk::{Class, lacking_algorithm};

const PACKAGE_ROOTS: [&str; 5] = ["Packages", "java", "javax", "org", "com"];
const UNSUPPORTED_FUNCTIONS: [&str; 2] = ["sendMail", "resolveIP"];

/// The script without XML literals, `for each`, `.@name`, `..name`, `.(test)` and top-level `const`, and with an
/// `eval` that keeps long numbers and Rhino's `\w`. Its lines keep their numbers.
pub(super) fn modernised(source: &str) -> String {
    let source = &*xml_literals::as_calls(source);
    let tokens = Tokens::new(source);
    let mut edits = Vec::new();
    for index in 0..tokens.len() {
        let mut replace = |range: Range<usize>, text: String| {
            edits.push((tokens.spans[range.start].start..tokens.spans[range.end - 1].end, text))
        };
        if tokens.are(index, &["for", "each", "("])
            && let Some(end) = tokens.closing(index + 2)
            && let Some(keyword) = (index..end).find(|&index| tokens.at(index) == "in")
        {
            replace(index + 1..index + 2, String::new());
            replace(keyword..keyword + 1, "of __each(".into());
            replace(end..end + 1, "))".into());
        } else if tokens.are(index, &[".", "@"]) && index + 2 < tokens.len() {
            replace(index..index + 3, format!("[\"@{}\"]", tokens.at(index + 2)));
        } else if tokens.at(index) == "@" && tokens.at(index.wrapping_sub(1)) != "." && tokens.is_name(index + 1) {
            replace(index..index + 2, format!("this[\"@{}\"]", tokens.at(index + 1)));
        } else if tokens.are(index, &[".", "("])
            && let Some(end) = tokens.closing(index + 1)
        {
            replace(index..index + 1, ".__where(function () { with (this) return ".into());
            replace(end..end + 1, "); })".into());
        } else if tokens.are(index, &[".", "."]) && tokens.is_name(index + 2) {
            replace(index..index + 3, format!(".descendants(\"{}\")", tokens.at(index + 2)));
        } else if tokens.are(index, &[".", "*"]) {
            replace(index..index + 2, ".children()".into());
        } else if tokens.are(index, &["eval", "("])
            && tokens.at(index.wrapping_sub(1)) != "."
            && let Some(end) = tokens.closing(index + 1)
        {
            replace(index + 1..index + 2, "(__withExactNumbers(".into());
            replace(end..end + 1, "))".into());
        } else if tokens.at(index).starts_with('/')
            && let Some(pattern) = word_classes::spelled_out(tokens.at(index))
        {
            replace(index..index + 1, pattern);
        } else if tokens.are(index, &["RegExp", "("]) && tokens.at(index.wrapping_sub(1)) != "." {
            replace(index..index + 1, "__RegExp".into());
        } else if tokens.at(index) == "const" && tokens.at(index.wrapping_sub(1)) != "." && tokens.is_name(index + 1) {
            // The script runs again for each row, and Rhino lets it declare its constants again.
            replace(index..index + 1, "var".into());
        }
    }
    edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    edits.into_iter().fold(source.to_owned(), |mut text, (span, new)| {
        text.replace_range(span, &new);
        text
    })
}

/// The names after a dot that the script always calls. One that it also reads may be a test for a feature.
pub(super) fn called_members(source: &str) -> Vec<&str> {
    let tokens = Tokens::new(source);
    let members = (1..tokens.len()).filter(|&index| tokens.at(index - 1) == ".");
    let (called, read): (Vec<_>, Vec<_>) = members.partition(|&index| tokens.at(index + 1) == "(");
    let names = |indices: Vec<usize>| indices.into_iter().map(|index| tokens.at(index)).collect::<BTreeSet<_>>();
    names(called).difference(&names(read)).copied().collect()
}

/// Whether the script has nothing but comments.
pub(super) fn is_blank(source: &str) -> bool {
    Tokens::new(source).spans.is_empty()
}

/// Whether the script has this name anywhere outside its comments and texts.
pub(super) fn names(source: &str, wanted: &[&str]) -> bool {
    let source = xml_literals::as_calls(source);
    let tokens = Tokens::new(&source);
    (0..tokens.len()).any(|index| wanted.contains(&tokens.at(index)))
}

/// The Java classes, Kettle functions and E4X forms that a script names and that Samovar lacks.
pub fn unsupported(source: &str) -> Vec<String> {
    let source = xml_literals::as_calls(source);
    let tokens = Tokens::new(&source);
    let mut found = BTreeSet::new();
    let is_declared = |name: &str| {
        (0..tokens.len()).any(|index| tokens.are(index, &["var", name]) || tokens.are(index, &["function", name]))
    };
    for index in (0..tokens.len()).filter(|&index| tokens.at(index.wrapping_sub(1)) != ".") {
        found.extend(match tokens.at(index) {
            root if PACKAGE_ROOTS.contains(&root) && !is_declared(root) => {
                let path = tokens.path(index);
                let first_argument = tokens.at(index + 2 * path.len());
                missing_in(&path[usize::from(root == "Packages")..], first_argument)
            }
            "_step_" | "_entry_" | "parent_job" | "previous_result" => missing_method(&tokens, index + 1),
            name if UNSUPPORTED_FUNCTIONS.contains(&name) && tokens.at(index + 1) == "(" && !is_declared(name) => {
                Some(format!("{name}()"))
            }
            "<" if tokens.expects_operand(index) && tokens.is_name(index + 1) => {
                Some("an E4X literal that does not end".into())
            }
            ":" if tokens.at(index + 1) == ":" => Some("E4X namespaces".into()),
            "default" if tokens.at(index + 1) == "xml" => Some("E4X namespaces".into()),
            _ => None,
        });
    }
    found.into_iter().collect()
}

/// The class, or its static member, that a path such as `java.lang.Math.abs` names and the library lacks.
fn missing_in(path: &[&str], first_argument: &str) -> Option<String> {
    let end = path.iter().position(|name| name.starts_with(char::is_uppercase))? + 1;
    let Some((class, _)) = Class::find(&path[..end].join(".")).filter(|_| end > 1) else {
        return Some(path[..end].join("."));
    };
    let member = path.get(end)?;
    if *member == "getInstance" && first_argument.starts_with(['"', '\'']) {
        return lacking_algorithm(class, first_argument.trim_matches(['"', '\'']));
    }
    (class.constant(member).is_none() && class.static_method(member).is_none()).then(|| path[..=end].join("."))
}

/// The first call in a chain from `index` on that no class has.
fn missing_method(tokens: &Tokens, mut index: usize) -> Option<String> {
    while tokens.at(index) == "." && tokens.at(index + 2) == "(" {
        let name = tokens.at(index + 1);
        if !Class::any_has(name) {
            return Some(format!(".{name}()"));
        }
        // What follows a text may be one of JavaScript's own methods.
        if ["getVariable", "getString", "environmentSubstitute", "toString"].contains(&name) {
            return None;
        }
        index = tokens.closing(index + 2)? + 1;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_is_modernised() {
        let source = "for each (var l in f(x..line)) s += l.@id + '.@id' / 2 + /[/].@x/; // a.@b";
        let expected =
            "for  (var l of __each( f(x.descendants(\"line\")))) s += l[\"@id\"] + '.@id' / 2 + /[/].@x/; // a.@b";
        assert_eq!(modernised(source), expected);
    }

    #[test]
    fn what_the_library_lacks_is_named() {
        let source = "new java.util.Date(); org.jsoup.Jsoup.parse(a < b); Packages.java.lang.Math.ulp(1); _step_.getTrans().getServletPrintWriter(); 'java.x.Y'";
        assert_eq!(unsupported(source), [".getServletPrintWriter()", "java.lang.Math.ulp", "org.jsoup.Jsoup"]);
        let source = "javax.crypto.Cipher.getInstance('RSA'); javax.crypto.Cipher.getInstance('AES/CBC/NoPadding')";
        assert_eq!(unsupported(source), ["javax.crypto.Cipher.getInstance(\"RSA\")"]);
    }
}
