package io.dovetail.worker.objectstore;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.dovetail.worker.common.Quantities;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The value of {@code --object-store.url}. The prefix is empty, or ends with a slash. */
public record BucketUrl(String bucket, String prefix) {
    private static final String FORM = "s3://BUCKET/PREFIX";
    private static final Pattern URL = Pattern.compile("(?i:s3a?)://([^/]*)/?(.*)");
    private static final Pattern BUCKET = Pattern.compile("[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]");
    private static final Pattern NAME = Pattern.compile("(?!\\.{1,2}$)[\\w.=-]+");

    /** S3 allows keys of 1,024 bytes, and Dovetail's own part is at most 120. */
    private static final int MAX_PREFIX_LENGTH = 512;

    /** Throws an {@link IllegalArgumentException} that says what is expected. */
    public static BucketUrl parse(String text) {
        // The text is not quoted here, since it may hold a secret.
        checkArgument(!text.contains("@"), "it takes no credentials; those come from the AWS SDK's usual sources");
        Matcher url = URL.matcher(text);
        if (!url.matches()) {
            boolean isHttp = text.toLowerCase(Locale.ROOT).startsWith("http");
            throw Quantities.expected(
                    FORM + (isHttp ? "; a server's address goes into --object-store.endpoint" : ""), text);
        }
        if (!BUCKET.matcher(url.group(1)).matches()) {
            throw Quantities.expected(FORM + ", with a bucket of 3 to 63 lower-case letters, digits, '.' or '-'", text);
        }
        String path = CharMatcher.is('/').trimTrailingFrom(url.group(2));
        boolean isPlain = path.isEmpty() || Splitter.on('/').splitToStream(path).allMatch(NAME.asMatchPredicate());
        if (!isPlain || path.length() > MAX_PREFIX_LENGTH) {
            String form = FORM + ", with a prefix of up to " + MAX_PREFIX_LENGTH
                    + " letters, digits, '.', '_', '-', '=' and single slashes";
            throw Quantities.expected(form, text);
        }
        return new BucketUrl(url.group(1), path.isEmpty() ? "" : path + "/");
    }

    @Override
    public String toString() {
        return CharMatcher.is('/').trimTrailingFrom("s3://" + bucket + "/" + prefix);
    }
}
