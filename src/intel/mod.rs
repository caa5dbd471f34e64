//! The Intel profile's lowering, and the pass that works on its URB messages. `docs/intel-profile.md` has the layouts.

mod epochs;
pub(super) mod lower_outputs;
pub(super) mod lower_rays;
pub(super) mod merge_urb_writes;
pub(super) mod number_locally;
pub(crate) mod ray_layout;
pub(super) mod save_values;
mod urb;
pub(crate) mod urb_layout;
pub(super) mod widen_stores;
