use manyply_search::Registry;

pub(crate) fn register(registry: Registry) -> Registry {
    registry
}
