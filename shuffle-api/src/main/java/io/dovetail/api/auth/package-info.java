/** Keys, principals, and the SCRAM exchange that proves them. */
@NullMarked
package io.dovetail.api.auth;

import org.jspecify.annotations.NullMarked;
