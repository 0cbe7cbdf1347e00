//! Pascal VOC XML, one file a photo.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use roxmltree::Node;

use super::{BoxFile, Boxes, Role, parse_flag, parse_number, read_small_file};
use crate::domain::Detection;
use crate::input::footage::name_below;

pub fn read(source: &Path, root: &Path, paths: &[PathBuf], role: Role) -> Result<Boxes> {
    let mut files = Vec::new();
    for path in paths {
        match read_file(path, role).with_context(|| path.display().to_string())? {
            // The file's own name says which photo it is about: HERIDAL's <filename> is often wrong.
            Some(file) => files.push(BoxFile { name: name_below(path, root), ..file }),
            None => tracing::warn!(
                "{} is left out: it is XML, but not a VOC <annotation>",
                path.display()
            ),
        }
    }
    Ok(Boxes::new(source, files))
}

fn read_file(path: &Path, role: Role) -> Result<Option<BoxFile>> {
    let text = read_small_file(path)?;
    let xml = text.trim_start();
    if xml.is_empty() {
        return Ok(Some(BoxFile::default()));
    }
    let skipped_lines = text[..text.len() - xml.len()].matches('\n').count();
    let document = crate::domain::parse_xml(xml)
        .context("it is not well-formed XML; save it again from the labelling tool")?;
    let annotation = document.root_element();
    if !is_named(annotation, "annotation") {
        return Ok(None);
    }
    let read_object = |object: Node| {
        let line = || {
            document.text_pos_at(child(object, "bndbox").unwrap_or(object).range().start).row
                as usize
                + skipped_lines
        };
        read_object(object, role).with_context(|| format!("line {}", line()))
    };
    let boxes = annotation
        .descendants()
        .filter(|&node| is_named(node, "object"))
        .map(read_object)
        .collect::<Result<_>>()?;
    let length = |name| {
        number(child(annotation, "size")?, name).ok().filter(|length| (1.0..1e9).contains(length))
    };
    Ok(Some(BoxFile {
        size: length("width").zip(length("height")).map(Into::into),
        boxes,
        ..BoxFile::default()
    }))
}

fn read_object(object: Node, role: Role) -> Result<(Detection, bool)> {
    // Only its own box: a <part>, such as a head, has another.
    let bndbox = child(object, "bndbox").context("an <object> has no <bndbox>; give it a box")?;
    let [left, top, right, bottom] =
        ["xmin", "ymin", "xmax", "ymax"].map(|edge| number(bndbox, edge));
    let label = text(object, "name")
        .filter(|name| !name.is_empty())
        .context("an <object> has no <name>; give its class")?;
    let score = match role {
        Role::Truth => 1.0,
        Role::Detections { .. } => number(
            object,
            if child(object, "confidence").is_some() { "confidence" } else { "score" },
        )?,
    };
    let difficult = parse_flag(text(object, "difficult").unwrap_or_default())?;
    Ok((Detection::new(label, [left?, top?, right?, bottom?].try_into()?, score), difficult))
}

fn is_named(node: Node, name: &str) -> bool {
    node.is_element() && node.tag_name().name().eq_ignore_ascii_case(name)
}

fn child<'a>(parent: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    parent.children().find(|&node| is_named(node, name))
}

fn text<'a>(parent: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    let mut texts =
        child(parent, name)?.children().filter(Node::is_text).filter_map(|node| node.text());
    texts.find(|text| !text.trim().is_empty()).map(str::trim)
}

fn number(parent: Node, name: &str) -> Result<f64> {
    parse_number(text(parent, name).with_context(|| format!("<{name}> is missing; add it"))?)
        .with_context(|| format!("<{name}>"))
}
