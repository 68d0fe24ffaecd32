/** The classes that Spark's settings name. */
@NullMarked
package io.dovetail.spark;

import org.jspecify.annotations.NullMarked;
