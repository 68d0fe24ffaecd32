/** Small helpers that every part of the worker may use. */
@NullMarked
package io.dovetail.worker.common;

import org.jspecify.annotations.NullMarked;
