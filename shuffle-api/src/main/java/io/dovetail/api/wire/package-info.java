/** The frames and messages of the data port. */
@NullMarked
package io.dovetail.api.wire;

import org.jspecify.annotations.NullMarked;
