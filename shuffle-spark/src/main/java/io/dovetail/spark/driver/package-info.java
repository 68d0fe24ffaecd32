/** The driver's side of the plugin, which holds the shuffle master. */
@NullMarked
package io.dovetail.spark.driver;

import org.jspecify.annotations.NullMarked;
