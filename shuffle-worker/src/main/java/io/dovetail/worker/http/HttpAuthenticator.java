package io.dovetail.worker.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.worker.auth.Keys;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.cookie.CookieHeaderNames.SameSite;
import io.netty.handler.codec.http.cookie.DefaultCookie;
import io.netty.handler.codec.http.cookie.ServerCookieDecoder;
import io.netty.handler.codec.http.cookie.ServerCookieEncoder;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds out who sent a request: a program by its bearer token, and a browser by the cookie that it got for one. A
 * browser sends a cookie to every port of a host, so the cookie is not the token: it expires, and it only reads.
 */
record HttpAuthenticator(Keys keys, InstantSource clock) {
    static final Duration SESSION_TIME = Duration.ofHours(12);
    private static final String COOKIE = "dovetail-session";
    private static final Pattern BEARER = Pattern.compile("(?i)bearer +(\\S+)");

    Optional<Principal> identify(boolean onlyReads, HttpHeaders headers) {
        if (!keys.isEnabled()) {
            return Optional.of(Principal.ANYONE);
        }
        // Another scheme may be meant for a proxy in front, and leaves the cookie to decide.
        Matcher bearer = BEARER.matcher(headers.get("authorization", ""));
        if (bearer.matches()) {
            return Tokens.keyOfBearer(keys, bearer.group(1)).map(Key::principal);
        }
        return headers.getAll("cookie").stream()
                .flatMap(header -> ServerCookieDecoder.STRICT.decodeAll(header).stream())
                .filter(cookie -> onlyReads && cookie.name().equals(COOKIE))
                .flatMap(cookie -> Tokens.keyOfSession(keys, cookie.value(), clock.instant()).stream())
                .map(Key::principal)
                .findFirst();
    }

    /** Returns the 401 for an unknown caller. At the web page's address, a browser gets the sign-in form. */
    Response challenge(boolean isPage, HttpHeaders headers) {
        if (isPage && headers.get("accept", "").contains("text/html")) {
            return unauthorized(SignInPage.of(""));
        }
        String problem = BEARER.matcher(headers.get("authorization", "")).matches()
                ? "The token is not of any key that this worker has."
                : "This worker needs a token, as in 'Authorization: Bearer TOKEN'.";
        return unauthorized(Response.error(401, problem + " Make one with 'dovetail token'."));
    }

    /** Handles the sign-in form. Without a valid token it deletes the cookie, which is how the page signs out. */
    Response signIn(HttpHeaders headers, byte[] form) {
        String token = tokenIn(form);
        Optional<Key> key = Tokens.keyOfBearer(keys, token);
        if (key.isPresent() && Access.TENANT.admits(key.get().principal())) {
            String session = Tokens.session(key.get(), clock.instant().plus(SESSION_TIME));
            // The address is relative and the cookie has no path, so that both suit any path of a proxy.
            return new Response(303, Map.of("location", "./"), new byte[0])
                    .withHeader("set-cookie", cookie(session, SESSION_TIME, headers));
        }
        String problem = key.isPresent()
                ? "This page needs the token of a tenant, of _viewer or of admin."
                : "That is not the token of any key that this worker has.";
        return unauthorized(SignInPage.of(token.isEmpty() ? "" : problem))
                .withHeader("set-cookie", cookie("", Duration.ZERO, headers));
    }

    private static String tokenIn(byte[] form) {
        try {
            Map<String, List<String>> fields = new QueryStringDecoder(new String(form, UTF_8), false).parameters();
            return fields.getOrDefault("token", List.of("")).get(0).strip();
        } catch (IllegalArgumentException malformed) {
            return "";
        }
    }

    private static String cookie(String value, Duration life, HttpHeaders request) {
        DefaultCookie cookie = new DefaultCookie(COOKIE, value);
        cookie.setMaxAge(life.toSeconds());
        cookie.setHttpOnly(true);
        cookie.setSameSite(SameSite.Strict);
        // The origin shows whether the browser uses TLS, even if TLS ends at a proxy.
        cookie.setSecure(request.get("origin", "").startsWith("https:"));
        return ServerCookieEncoder.STRICT.encode(cookie);
    }

    private static Response unauthorized(Response response) {
        return response.withHeader("www-authenticate", "Bearer realm=\"dovetail\"");
    }
}
