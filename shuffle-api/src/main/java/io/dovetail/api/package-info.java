/** Ids, addresses and encodings that the plugin and the worker share. Internal, like every package below it. */
@NullMarked
package io.dovetail.api;

import org.jspecify.annotations.NullMarked;
