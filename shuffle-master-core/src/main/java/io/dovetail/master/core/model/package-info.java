/** The values that the master exchanges with an engine. */
@NullMarked
package io.dovetail.master.core.model;

import org.jspecify.annotations.NullMarked;
