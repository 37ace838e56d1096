// Spends its time in a function that is inlined into a method.
mod geometry {
    pub struct Grid(pub u64);

    #[inline(always)]
    fn mix(x: u64) -> u64 {
        (x ^ (x >> 7)).wrapping_mul(0x9e3779b97f4a7c15) + 1
    }

    impl Grid {
        #[inline(never)]
        pub fn relax(&mut self, steps: u64) {
            for _ in 0..steps {
                self.0 = mix(self.0);
            }
        }
    }
}

fn main() {
    let mut grid = geometry::Grid(std::env::args().count() as u64);
    grid.relax(100_000_000 * std::env::args().count() as u64);
    println!("{}", grid.0);
}
