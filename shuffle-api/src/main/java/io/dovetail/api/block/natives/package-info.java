/** Internal: the only classes that may touch a JNI library. They are loaded by name, apart from the rest. */
package io.dovetail.api.block.natives;
