/** The only classes that may touch a JNI library. A class loader of their own loads them by name. */
@NullMarked
package io.dovetail.api.block.natives;

import org.jspecify.annotations.NullMarked;
