/** TLS from PEM files, on the JDK's provider. */
@NullMarked
package io.dovetail.api.tls;

import org.jspecify.annotations.NullMarked;
