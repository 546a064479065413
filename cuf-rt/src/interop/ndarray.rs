//! Copies to and from `ndarray`. Whatever its memory order, its `a[[i, j]]` is Fortran's `a(i + 1, j + 1)`.

use ndarray::{ArrayRef, Dim, Dimension, ShapeBuilder};

use crate::error::fail;
use crate::{Aliased, Array, Device, Element, Error, ErrorKind, Managed, Pinned, Result, View, ViewMut};

type Shape<const RANK: usize> = Dim<[usize; RANK]>;

impl Device {
    /// A new array with the shape and the elements of an `ndarray` in any memory order. Its `a[[i, j]]` becomes
    /// Fortran's `a(i + 1, j + 1)`.
    ///
    /// ```
    /// let a = cuf_rt::Device::open()?.upload_ndarray(&ndarray::array![[1, 2, 3], [4, 5, 6]])?;
    /// assert_eq!((a.shape(), a.to_vec()?), ([2, 3], vec![1, 4, 2, 5, 3, 6]));
    /// assert_eq!(a.to_ndarray()?[[1, 0]], 4);
    /// # Ok::<(), cuf_rt::Error>(())
    /// ```
    pub fn upload_ndarray<T: Element, const RANK: usize>(
        &self,
        values: &ArrayRef<T, Shape<RANK>>,
    ) -> Result<Array<T, RANK>>
    where
        Shape<RANK>: Dimension,
    {
        let reversed = values.t();
        let array = match reversed.as_slice() {
            Some(column_major) => self.upload(column_major),
            None => self.upload(&reversed.iter().copied().collect::<Vec<_>>()),
        };
        array?.reshape(std::array::from_fn(|dimension| values.shape()[dimension]))
    }
}

macro_rules! downloads {
    ($($array:ty),*) => {$(
        impl<T: Element, const RANK: usize> $array
        where
            Shape<RANK>: Dimension,
        {
            /// The elements as a column-major `ndarray` of the same shape.
            pub fn to_ndarray(&self) -> Result<ndarray::Array<T, Shape<RANK>>> {
                let mut shape = Shape::zeros(RANK);
                shape.slice_mut().copy_from_slice(&self.shape());
                ndarray::Array::from_shape_vec(shape.f(), self.to_vec()?)
                    .map_err(|error| Error::new(ErrorKind::Shape, format!("`ndarray` refuses {self:?}: {error}")))
            }

            /// Copies the elements into an `ndarray` of the same shape, in any memory order.
            pub fn copy_to_ndarray(&self, values: &mut ArrayRef<T, Shape<RANK>>) -> Result<()> {
                if values.shape() != self.shape() {
                    fail!(Shape, "cannot copy an array of shape {:?} to one of shape {:?}", self.shape(), values.shape());
                }
                match values.view_mut().reversed_axes().as_slice_mut() {
                    Some(column_major) => self.copy_to(column_major),
                    None => self.to_ndarray().map(|copy| values.assign(&copy)),
                }
            }
        }
    )*};
}
downloads!(Array<T, RANK>, Managed<T, RANK>, Pinned<T, RANK>, View<'_, T, RANK>, ViewMut<'_, T, RANK>, Aliased<'_, T, RANK>);
