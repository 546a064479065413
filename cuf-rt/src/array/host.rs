//! Arrays that the host can see as slices.

use super::*;

macro_rules! host_arrays {
    ($($(#[$attribute:meta])* $name:ident from $constructor:ident;)*) => {$(
        $(#[$attribute])*
        pub struct $name<T, const RANK: usize = 1> {
            memory: Held,
            layout: Layout<RANK>,
            marker: PhantomData<T>,
        }

        impl Device {
            #[doc = concat!("A new [`", stringify!($name), "`] array of `len` elements whose bytes are all zero.")]
            pub fn $constructor<T: DeviceType>(&self, len: usize) -> Result<$name<T>> {
                let memory = Memory::allocate_for(self.state, byte_size(len, size_of::<T>())?, MemoryKind::$name, Owner::Lender)?;
                let layout = Layout::dense(memory.address, [len]);
                let array = $name::new(Held { memory, _device: self.clone() }, layout);
                array.region().initialise(&[])?;
                Ok(array)
            }
        }

        impl<T: DeviceType, const RANK: usize> $name<T, RANK> {
            fn new(memory: Held, layout: Layout<RANK>) -> Self {
                const { assert!(align_of::<T>() <= 64) };
                Self { memory, layout, marker: PhantomData }
            }

            /// The elements in column-major order, once the work that writes them has ended.
            pub fn as_slice(&self) -> Result<&[T]> {
                let pointer = self.region().idle_pointer(false)?;
                // SAFETY: the elements are contiguous, aligned and initialised, and the host can address them. Nothing
                // is writing them, and nothing can start to without a mutable borrow.
                Ok(unsafe { std::slice::from_raw_parts(pointer.cast(), self.len()) })
            }

            /// The elements in column-major order, once all the work that uses them has ended.
            pub fn as_mut_slice(&mut self) -> Result<&mut [T]>
            where
                T: Element,
            {
                let pointer = self.region().idle_pointer(true)?;
                // SAFETY: as above. Nothing is using them, and nothing can start to without a borrow.
                Ok(unsafe { std::slice::from_raw_parts_mut(pointer.cast(), self.len()) })
            }
        }

        readable!($name, View<'_>);
        writable!($name);
        exclusive!($name);
    )*};
}

host_arrays! {
    /// An array that moves between the host and the device as they use it, like a `managed` one in Fortran.
    ///
    /// ```
    /// let mut a = cuf_rt::Device::open()?.managed::<f32>(3)?;
    /// a.as_mut_slice()?[1] = 2.0;
    /// // Any kernel takes `&a` or `&mut a`.
    /// assert_eq!(a.as_slice()?, [0.0, 2.0, 0.0]);
    /// # Ok::<(), cuf_rt::Error>(())
    /// ```
    ///
    /// Nothing can write it while the host holds a slice:
    ///
    /// ```compile_fail,E0502
    /// let mut a = cuf_rt::Device::open()?.managed::<f32>(3)?;
    /// let slice = a.as_slice()?;
    /// a.fill(1.0)?;
    /// println!("{slice:?}");
    /// # Ok::<(), cuf_rt::Error>(())
    /// ```
    Managed from managed;

    /// Page-locked host memory, which [`Stream::copy`](crate::Stream::copy) copies to and from while kernels run.
    ///
    /// A copy owns the elements until it ends: reading, changing or dropping them waits for it. There is no guard that
    /// `mem::forget` could lose.
    ///
    /// ```
    /// let device = cuf_rt::Device::open()?;
    /// let (mut host, mut a) = (device.pinned::<i32>(2)?, device.zeros::<i32>(2)?);
    /// host.as_mut_slice()?.copy_from_slice(&[1, 2]);
    /// device.stream()?.copy(&mut a, &host)?;
    /// assert_eq!(a.to_vec()?, [1, 2]);
    /// # Ok::<(), cuf_rt::Error>(())
    /// ```
    Pinned from pinned;
}
