package io.dovetail.worker.objectstore;

import com.google.common.base.Strings;
import io.dovetail.api.Durations;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.objectstore.Bucket.Item;
import io.dovetail.worker.objectstore.BucketException.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.DeleteObjectsResponse;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Error;

/** A bucket on S3 or on a server with its API, through the AWS SDK. */
public final class S3Bucket implements Bucket, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(S3Bucket.class);

    private final BucketUrl url;
    private final StallWatchdog watchdog;
    private final AwsCredentialsProvider credentials;
    private final SdkHttpClient http;
    private final S3Client s3;

    /** Sends no request to the bucket. Without a region, it asks the SDK's usual sources for one. */
    public S3Bucket(BucketUrl url, Optional<String> region, Optional<URI> endpoint, Duration stallTimeout)
            throws StartupException {
        Region chosen = region.isPresent() ? Region.of(region.get()) : defaultRegion();
        this.url = url;
        this.watchdog = new StallWatchdog(stallTimeout);
        this.credentials = DefaultCredentialsProvider.builder().build();
        this.http = new HttpTransport(watchdog);
        S3ClientBuilder builder = S3Client.builder()
                .region(chosen)
                .credentialsProvider(credentials)
                .httpClient(http)
                .putAuthScheme(new UnsignedBodies())
                // BucketClient retries, so that it can count each request and resume a download.
                .overrideConfiguration(settings -> settings.retryStrategy(AwsRetryStrategy.doNotRetry()))
                // Many compatible servers reject the SDK's newer checksums, and demand an MD5 on a delete.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .addPlugin(LegacyMd5Plugin.create());
        endpoint.ifPresent(address -> builder.endpointOverride(address).forcePathStyle(true));
        this.s3 = builder.build();
    }

    private static Region defaultRegion() throws StartupException {
        try {
            return new DefaultAwsRegionProviderChain().getRegion();
        } catch (SdkException e) {
            throw new StartupException(
                    "The AWS SDK finds no region for the object store; add --object-store.region, such as us-east-1.");
        }
    }

    @Override
    public void put(String key, int length, Body body) throws BucketException {
        try (StallWatchdog.Watch watch = watchdog.watch()) {
            ContentStreamProvider content = () -> {
                try {
                    return new ProxyInputStream(body.open()) {
                        @Override
                        protected void afterRead(int count) {
                            watch.onMoved(count);
                        }
                    };
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            };
            RequestBody sent = RequestBody.fromContentProvider(content, length, "application/octet-stream");
            send(
                    watch,
                    () -> s3.putObject(request -> request.bucket(url.bucket()).key(url.prefix() + key), sent));
        }
    }

    @Override
    public InputStream get(String key, int offset, int length) throws BucketException {
        StallWatchdog.Watch watch = watchdog.watch();
        String range = offset + "-" + (offset + (long) length - 1);
        try {
            ResponseInputStream<GetObjectResponse> body = send(
                    watch,
                    () -> s3.getObject(request ->
                            request.bucket(url.bucket()).key(url.prefix() + key).range("bytes=" + range)));
            String returned = Strings.nullToEmpty(body.response().contentRange());
            if (returned.startsWith("bytes " + range + "/")) {
                return new RangeStream(body, length, watch);
            }
            body.abort();
            throw returned.startsWith("bytes " + offset + "-")
                    ? S3Errors.tooShort()
                    : new BucketException(Kind.TEMPORARY, "it has answered with another range than " + range);
        } catch (BucketException | RuntimeException e) {
            watch.close();
            throw e;
        }
    }

    @Override
    public Page list(String prefix, boolean byFolder, @Nullable String token) throws BucketException {
        try (StallWatchdog.Watch watch = watchdog.watch()) {
            ListObjectsV2Response page = send(
                    watch,
                    () -> s3.listObjectsV2(request -> request.bucket(url.bucket())
                            .prefix(url.prefix() + prefix)
                            .delimiter(byFolder ? "/" : null)
                            .continuationToken(token)));
            // The SDK reads any other page with status 200 as an empty listing.
            if (page.isTruncated() == null || (page.isTruncated() && page.nextContinuationToken() == null)) {
                throw new BucketException(
                        Kind.TEMPORARY, "its answer is no whole listing; check --object-store.endpoint");
            }
            int start = url.prefix().length();
            List<Item> items = page.contents().stream()
                    .map(item -> new Item(item.key().substring(start), item.size(), item.eTag() + item.lastModified()))
                    .toList();
            List<String> folders = page.commonPrefixes().stream()
                    .map(folder -> folder.prefix().substring(start))
                    .toList();
            return new Page(items, folders, page.isTruncated() ? page.nextContinuationToken() : null);
        }
    }

    @Override
    public void delete(List<String> keys) throws BucketException {
        List<ObjectIdentifier> objects = keys.stream()
                .map(key -> ObjectIdentifier.builder().key(url.prefix() + key).build())
                .toList();
        try (StallWatchdog.Watch watch = watchdog.watch()) {
            DeleteObjectsResponse response = send(
                    watch,
                    () -> s3.deleteObjects(request -> request.bucket(url.bucket())
                            .delete(all -> all.objects(objects).quiet(true))));
            // The status is 200 even if some keys were not deleted.
            for (S3Error error : response.errors()) {
                if (!"NoSuchKey".equals(error.code())) {
                    throw S3Errors.ofKey(error);
                }
            }
        }
    }

    private <T> T send(StallWatchdog.Watch watch, Supplier<T> request) throws BucketException {
        try {
            credentials.resolveCredentials();
        } catch (SdkException e) {
            LOG.debug("The AWS SDK finds no credentials.", e);
            throw S3Errors.noCredentials();
        }
        try {
            return request.get();
        } catch (RuntimeException e) {
            throw explain(e, watch);
        }
    }

    private BucketException explain(Exception failure, StallWatchdog.Watch watch) {
        return watch.hasAborted()
                ? new BucketException(
                        Kind.TEMPORARY, "it has stalled for " + Durations.format(watchdog.period.toMillis()))
                : S3Errors.of(failure);
    }

    @Override
    public void close() {
        s3.close();
        http.close();
        watchdog.close();
    }

    private final class RangeStream extends InputStream {
        private final ResponseInputStream<GetObjectResponse> body;
        private final StallWatchdog.Watch watch;
        private int left;

        RangeStream(ResponseInputStream<GetObjectResponse> body, int length, StallWatchdog.Watch watch) {
            this.body = body;
            this.left = length;
            this.watch = watch;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] target, int offset, int length) throws BucketException {
            if (left == 0) {
                return -1;
            }
            int count;
            try {
                count = body.read(target, offset, Math.min(left, length));
            } catch (IOException | RuntimeException e) {
                throw explain(e, watch);
            }
            if (count < 0) {
                throw new BucketException(Kind.TEMPORARY, "its answer was cut short");
            }
            watch.onMoved(count);
            left -= count;
            return count;
        }

        @Override
        public void close() {
            try (watch) {
                // Closing alone would read the rest of the body.
                if (left > 0) {
                    body.abort();
                }
                body.close();
            } catch (IOException e) {
                LOG.debug("Cannot close a response.", e);
            }
        }
    }
}
