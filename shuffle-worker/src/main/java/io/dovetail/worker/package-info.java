/** Assembles a worker from the packages below. All of them are internal. */
@NullMarked
package io.dovetail.worker;

import org.jspecify.annotations.NullMarked;
