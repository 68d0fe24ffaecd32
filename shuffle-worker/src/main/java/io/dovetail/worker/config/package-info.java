/** A worker's settings, from flags, the environment and a file. Their names are public; these classes are internal. */
@NullMarked
package io.dovetail.worker.config;

import org.jspecify.annotations.NullMarked;
