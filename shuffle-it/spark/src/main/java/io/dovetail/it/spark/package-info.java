/** Runs real Spark on Dovetail's workers, for the tests, the demo and the benchmarks. */
@NullMarked
package io.dovetail.it.spark;

import org.jspecify.annotations.NullMarked;
