//! Finds pairs of accesses that nothing orders.
//!
//! [`order`] records what synchronisation has told each thread, and [`shadow`] the latest accesses to each location.

pub(crate) mod order;
pub(crate) mod shadow;
