package io.dovetail.worker.objectstore;

import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import io.dovetail.api.SafeText;
import io.dovetail.worker.objectstore.BucketException.Kind;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.services.s3.model.S3Error;

/** Turns the SDK's exceptions into a cause and a fix. */
final class S3Errors {
    private static final int MAX_QUOTED_LENGTH = 200;
    private static final String KEYS = "; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the worker's role";

    private S3Errors() {}

    static BucketException of(Exception failure) {
        if (failure instanceof AwsServiceException refusal) {
            return ofResponse(refusal);
        }
        Throwable root = Throwables.getRootCause(failure);
        String text = root instanceof UnknownHostException
                ? "its host name does not resolve: " + root.getMessage()
                : Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
        boolean isUntrusted =
                Throwables.getCausalChain(failure).stream().anyMatch(cause -> cause instanceof CertificateException);
        return isUntrusted
                ? new BucketException(
                        Kind.MISCONFIGURED,
                        "its certificate is not accepted (" + quote(text)
                                + "); check --object-store.endpoint, or add its CA to Java's trust store")
                : new BucketException(Kind.TEMPORARY, quote(text));
    }

    private static BucketException ofResponse(AwsServiceException refusal) {
        AwsErrorDetails details = refusal.awsErrorDetails();
        String code = details == null ? "" : Strings.nullToEmpty(details.errorCode());
        String message = details == null ? "" : Strings.nullToEmpty(details.errorMessage());
        int status = refusal.statusCode();
        String said = quote(("HTTP " + status + " " + code).strip() + (message.isEmpty() ? "" : ": " + message));
        return status == 503 || status == 429
                ? new BucketException(Kind.TEMPORARY, "it is throttling or overloaded (" + said + ")")
                : ofCode(code, said, details);
    }

    /** The error of one key in a delete. */
    static BucketException ofKey(S3Error error) {
        return ofCode(Strings.nullToEmpty(error.code()), quote(error.code() + ": " + error.message()), null);
    }

    private static BucketException ofCode(String code, String said, @Nullable AwsErrorDetails details) {
        return switch (code) {
            case "NoSuchKey" -> new BucketException(Kind.MISSING, "the object does not exist");
            case "InvalidRange" -> tooShort();
            case "NoSuchBucket" ->
                misconfigured("the bucket does not exist", said, "; create it, or correct --object-store.url");
            case "PermanentRedirect",
                    "AuthorizationHeaderMalformed",
                    "IllegalLocationConstraintException",
                    "InvalidRegion" ->
                misconfigured("the bucket is in " + regionOf(details), said, "; correct --object-store.region");
            case "InvalidAccessKeyId", "InvalidToken" -> misconfigured("the access key is unknown", said, KEYS);
            case "SignatureDoesNotMatch" -> misconfigured("the secret key is wrong", said, KEYS);
            case "AccessDenied" ->
                misconfigured(
                        "access is denied",
                        said,
                        "; allow s3:ListBucket, and s3:GetObject, s3:PutObject and s3:DeleteObject below the prefix");
            case "RequestTimeTooSkewed" -> new BucketException(Kind.TEMPORARY, said + "; set this host's clock");
            default -> new BucketException(Kind.TEMPORARY, said);
        };
    }

    static BucketException tooShort() {
        return new BucketException(Kind.MISSING, "the object is shorter than it was written");
    }

    static BucketException noCredentials() {
        return new BucketException(
                Kind.MISCONFIGURED,
                "the AWS SDK finds no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the worker a role");
    }

    private static BucketException misconfigured(String cause, String said, String fix) {
        return new BucketException(Kind.MISCONFIGURED, cause + " (" + said + ")" + fix);
    }

    private static String regionOf(@Nullable AwsErrorDetails details) {
        return Optional.ofNullable(details)
                .map(AwsErrorDetails::sdkHttpResponse)
                .flatMap(response -> response.firstMatchingHeader("x-amz-bucket-region"))
                .map(region -> "the region " + quote(region))
                .orElse("another region");
    }

    static String quote(String text) {
        return SafeText.clip(SafeText.asLine(text), MAX_QUOTED_LENGTH);
    }
}
