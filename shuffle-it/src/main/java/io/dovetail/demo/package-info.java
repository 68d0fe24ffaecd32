/** The program behind {@code ./demo}. Internal to Dovetail. */
@NullMarked
package io.dovetail.demo;

import org.jspecify.annotations.NullMarked;
