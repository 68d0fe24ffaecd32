/** Reads small files, and reloads them when they change. */
@NullMarked
package io.dovetail.api.io;

import org.jspecify.annotations.NullMarked;
