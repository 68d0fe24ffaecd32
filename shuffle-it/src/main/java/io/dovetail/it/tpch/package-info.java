/** Internal: TPC-H data and queries for Flink SQL, shared by the conformance tests and the benchmarks. */
package io.dovetail.it.tpch;
