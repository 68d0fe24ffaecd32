package io.dovetail.worker.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.worker.auth.Keys;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.cookie.CookieHeaderNames.SameSite;
import io.netty.handler.codec.http.cookie.DefaultCookie;
import io.netty.handler.codec.http.cookie.ServerCookieEncoder;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds out who sent a request: a program by its bearer token, and a browser by the cookie that it got for one. A
 * browser sends a cookie to every port of a host, so the cookie is not the token: it expires, and it only reads.
 */
record HttpAuthenticator(Keys keys, InstantSource clock) {
    static final Duration SESSION_TIME = Duration.ofHours(12);
    /** Services on different ports of one host share their cookies, so each needs a name of its own. */
    private static final List<String> COOKIES = IntStream.rangeClosed(1, 8)
            .mapToObj(number -> "dovetail-session" + (number == 1 ? "" : "-" + number))
            .toList();

    private static final Pattern BASIC = Pattern.compile("(?i)basic ");
    private static final Pattern BEARER = Pattern.compile("(?i)bearer +(\\S+)");

    private record Session(String cookie, Key key) {}

    Optional<Principal> identify(boolean onlyReads, HttpHeaders headers) {
        if (!keys.isEnabled()) {
            return Optional.of(Principal.ANYONE);
        }
        // Any other credential may be a proxy's own, and leaves the cookie to decide.
        Optional<String> token =
                bearersIn(headers).filter(Tokens::hasBearersForm).findFirst();
        Optional<Key> key = token.isPresent()
                ? Tokens.keyOfBearer(keys, token.get())
                : sessionIn(Cookies.of(headers)).filter(session -> onlyReads).map(Session::key);
        return key.map(Key::principal);
    }

    private static Stream<String> bearersIn(HttpHeaders headers) {
        return headers.getAll("authorization").stream()
                .map(BEARER::matcher)
                .filter(Matcher::matches)
                .map(bearer -> bearer.group(1));
    }

    private Optional<Session> sessionIn(ListMultimap<String, String> cookies) {
        return cookies.entries().stream()
                .filter(cookie -> COOKIES.contains(cookie.getKey()))
                .flatMap(cookie -> Tokens.keyOfSession(keys, cookie.getValue(), clock.instant()).stream()
                        .map(key -> new Session(cookie.getKey(), key)))
                .findFirst();
    }

    /** Returns the name of this service's cookie, or else a name that no other service on the host has taken. */
    private String cookieName(HttpHeaders headers) {
        ListMultimap<String, String> cookies = Cookies.of(headers);
        return sessionIn(cookies)
                .map(Session::cookie)
                .orElseGet(() -> Iterables.find(COOKIES, name -> !cookies.containsKey(name), COOKIES.get(0)));
    }

    /** Returns the sign-in form for a browser. */
    Response form(String problem, HttpHeaders headers) {
        Response page = SignInPage.of(problem);
        // After a 401, the browser would forget the password that it has given to a proxy.
        return BASIC.matcher(headers.get("authorization", "")).lookingAt()
                ? new Response(403, page.headers(), page.body())
                : unauthorized(page);
    }

    /** Returns the 401 for an unknown caller. {@code note} ends its message. */
    Response challenge(HttpHeaders headers, String note) {
        String problem = bearersIn(headers).anyMatch(Tokens::hasBearersForm)
                ? "The token is not of any key that this worker has."
                : Tokens.MISSING + ", as in 'Authorization: Bearer TOKEN'."
                        + (headers.contains("authorization") ? " The request's header holds something else." : "");
        return unauthorized(Response.error(401, problem + " Make one with 'dovetail token'." + note));
    }

    /** Handles the sign-in form. Without a valid token it deletes the cookie, which is how the page signs out. */
    Response signIn(HttpHeaders headers, byte[] form) {
        String token = tokenIn(form);
        Optional<Key> key = Tokens.keyOfBearer(keys, Tokens.inPastedText(token));
        if (key.isPresent() && Access.TENANT.admits(key.get().principal())) {
            String session = Tokens.session(key.get(), clock.instant().plus(SESSION_TIME));
            // The address is relative and the cookie has no path, so that both suit any path of a proxy.
            return new Response(303, Map.of("location", "./"), new byte[0])
                    .withHeader("set-cookie", cookie(session, SESSION_TIME, headers));
        }
        String problem = key.isPresent()
                ? "This page needs the token of a tenant, of _viewer or of admin."
                : "That is not the token of any key that this worker has.";
        return form(token.isEmpty() ? "" : problem, headers)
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

    private String cookie(String value, Duration life, HttpHeaders request) {
        DefaultCookie cookie = new DefaultCookie(cookieName(request), value);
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
