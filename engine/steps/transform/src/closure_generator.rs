use std::collections::HashMap;

use samovar_operators::text::JavaText;
use samovar_runtime::prelude::*;

/// Lists every ancestor of each node of a tree, with its distance. The node itself is at distance 0.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClosureGenerator {
    /// The field with a node's parent.
    #[schemars(extend("control" = Control::Field))]
    parent_id_field: String,
    /// The field with the node.
    #[schemars(extend("control" = Control::Field))]
    child_id_field: String,
    /// A new field for the distance.
    #[schemars(extend("control" = Control::Field))]
    distance_field: String,
    /// A parent of 0 marks a root, as null does.
    is_root_zero: bool,
}

impl Declared for ClosureGenerator {
    const ABOUT: About = About::new("ClosureGenerator", Category::Transform);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        let ids = [&self.parent_id_field, &self.child_id_field];
        flow.keeps(ids);
        flow.adds(&self.distance_field, ids);
    }
}

/// Each node with its parent, in the order of their first rows.
struct Tree {
    links: Vec<[Value<'static>; 2]>,
    places: HashMap<Option<String>, usize>,
    keys: JavaText,
}

impl TaskStep for ClosureGenerator {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let parent = input.index(&self.parent_id_field)?;
        let child = input.index(&self.child_id_field)?;
        if input[parent].kind != input[child].kind {
            return Err(Error::new("the parent and the child field have different types; convert one of them first"));
        }
        let distance = Field::new(&self.distance_field, Type::Integer).with_size(10, 0);
        let keys = JavaText::new(&input[child], cx.conventions())?;
        Ok(Task::new(&input.select(&[parent, child]).with([distance]), move |io| {
            let mut tree = Tree { links: Vec::new(), places: HashMap::new(), keys };
            let mut pinned = cx.memory().pinned("the tree");
            while let Some(batch) = io.read()? {
                let known = tree.links.len();
                for row in batch.rows() {
                    tree.link(row.get(child).into_owned(), row.get(parent).into_owned());
                }
                let value_bytes = batch.column(child).bytes() / batch.len().max(1) + size_of::<Value>();
                // A link has two values, and a key.
                pinned.grow((tree.links.len() - known) * 3 * value_bytes)?;
            }
            tree.links.iter().try_for_each(|[node, _]| self.push_ancestors(node, &tree, io))
        }))
    }
}

impl ClosureGenerator {
    fn push_ancestors(&self, node: &Value, tree: &Tree, io: &mut Io) -> Result<()> {
        let is_top = |parent: &Value| parent.is_null() || (self.is_root_zero && *parent == Value::Integer(0));
        let line = std::iter::successors(Some(node), |node| tree.parent(node).filter(|parent| !is_top(parent)));
        let line: Vec<_> = line.take(tree.links.len() + 2).collect();
        if line.len() > tree.links.len() + 1 {
            let name = tree.key(line[line.len() - 1]).unwrap_or_default();
            return Err(Error::new(format_args!("[{name}] is its own ancestor, so the rows are not a tree")));
        }
        (line.into_iter().zip(0i64..))
            .try_for_each(|(above, distance)| io.push_row([above.borrowed(), node.borrowed(), distance.into()]))
    }
}

impl Tree {
    fn key(&self, node: &Value) -> Option<String> {
        self.keys.text(node).map(Into::into)
    }

    /// The last row of a node decides its parent.
    fn link(&mut self, node: Value<'static>, parent: Value<'static>) {
        let place = *self.places.entry(self.key(&node)).or_insert(self.links.len());
        match self.links.get_mut(place) {
            Some(link) => link[1] = parent,
            None => self.links.push([node, parent]),
        }
    }

    fn parent(&self, node: &Value) -> Option<&Value<'static>> {
        self.places.get(&self.key(node)).map(|place| &self.links[*place][1])
    }
}
