/** Internal: the workloads and measurements of {@code ./benchmark}. */
package io.dovetail.benchmark;
