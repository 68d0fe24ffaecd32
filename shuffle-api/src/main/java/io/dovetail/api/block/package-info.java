/** Internal: the block format, and the codecs that fill it. */
package io.dovetail.api.block;
