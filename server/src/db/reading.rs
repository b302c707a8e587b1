//! Reading one or two columns, for which a partial model would say nothing more.

use sea_orm::sea_query::SelectStatement;
use sea_orm::{EntityTrait, IntoSimpleExpr, QuerySelect, QueryTrait, Select, SelectGetableTuple, Selector, TryGetable};

pub(crate) trait SelectColumns {
    fn values_of<T: TryGetable>(self, column: impl IntoSimpleExpr) -> Selector<SelectGetableTuple<T>>;

    fn pairs_of<A: TryGetable, B: TryGetable>(
        self,
        first: impl IntoSimpleExpr,
        second: impl IntoSimpleExpr,
    ) -> Selector<SelectGetableTuple<(A, B)>>;

    /// One column, for another statement to use.
    fn subquery_of(self, column: impl IntoSimpleExpr) -> SelectStatement;
}

impl<E: EntityTrait> SelectColumns for Select<E> {
    fn values_of<T: TryGetable>(self, column: impl IntoSimpleExpr) -> Selector<SelectGetableTuple<T>> {
        self.select_only().expr(column.into_simple_expr()).into_tuple()
    }

    fn pairs_of<A: TryGetable, B: TryGetable>(
        self,
        first: impl IntoSimpleExpr,
        second: impl IntoSimpleExpr,
    ) -> Selector<SelectGetableTuple<(A, B)>> {
        self.select_only().exprs([first.into_simple_expr(), second.into_simple_expr()]).into_tuple()
    }

    fn subquery_of(self, column: impl IntoSimpleExpr) -> SelectStatement {
        self.select_only().expr(column.into_simple_expr()).into_query()
    }
}
