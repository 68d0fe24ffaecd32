/** Runs Dovetail from tests: workers in the test JVM, or a whole cluster as processes that can be killed. */
@NullMarked
package io.dovetail.testing;

import org.jspecify.annotations.NullMarked;
