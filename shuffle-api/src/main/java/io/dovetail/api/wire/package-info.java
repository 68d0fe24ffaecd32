/** Internal: frames and messages of the data port. */
package io.dovetail.api.wire;
