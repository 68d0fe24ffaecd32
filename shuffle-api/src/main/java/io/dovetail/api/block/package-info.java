/** The block format, its checksum and its codecs. */
@NullMarked
package io.dovetail.api.block;

import org.jspecify.annotations.NullMarked;
