/** What Dovetail's own tests, benchmarks and demo share. Internal: it may change in any release. */
@NullMarked
package io.dovetail.testing.internal;

import org.jspecify.annotations.NullMarked;
