package io.dovetail.worker.objectstore;

import com.google.common.net.HttpHeaders;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import org.apache.commons.io.IOUtils;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.io.entity.EntityTemplate;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.SdkHttpResponse;

/**
 * Sends the SDK's requests with Apache HttpClient. The SDK's own adapter copies a body 4 KB at a time and has no setting
 * for that, which costs an upload 40% more CPU time. Thread-safe.
 */
final class HttpTransport implements SdkHttpClient {
    private static final int WRITE_BYTES = 64 * 1024;
    private static final Timeout CONNECT_TIMEOUT = Timeout.ofSeconds(3);

    /** More than the threads that send requests, so that none waits for a connection. */
    private static final int MAX_CONNECTIONS = 64;

    private final StallWatchdog watchdog;
    private volatile CloseableHttpClient client;

    /** Each request belongs to the calling thread's watch. Proxies and trust come from Java's system properties. */
    HttpTransport(StallWatchdog watchdog) {
        this.watchdog = watchdog;
        this.client = newClient();
    }

    private CloseableHttpClient newClient() {
        return HttpClients.custom()
                .useSystemProperties()
                .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                        .useSystemProperties()
                        .setMaxConnTotal(MAX_CONNECTIONS)
                        .setMaxConnPerRoute(MAX_CONNECTIONS)
                        .setDefaultConnectionConfig(ConnectionConfig.custom()
                                .setConnectTimeout(CONNECT_TIMEOUT)
                                .setSocketTimeout(Timeout.of(watchdog.period.multipliedBy(3)))
                                .build())
                        .build())
                .setDefaultRequestConfig(RequestConfig.custom()
                        // Load balancers drop idle connections silently.
                        .setConnectionKeepAlive(TimeValue.ofMinutes(1))
                        // Envoy refuses a request that offers an upgrade to TLS.
                        .setProtocolUpgradeEnabled(false)
                        .build())
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableContentCompression()
                .disableCookieManagement()
                .build();
    }

    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest signed) {
        HttpUriRequestBase request = convert(signed.httpRequest(), signed.contentStreamProvider());
        watchdog.begin(request::cancel);
        return new ExecutableHttpRequest() {
            @Override
            public HttpExecuteResponse call() throws IOException {
                CloseableHttpClient used = client;
                try {
                    return convert(used.executeOpen(null, request, null), request);
                } catch (OutOfMemoryError e) {
                    replace(used);
                    throw e;
                }
            }

            @Override
            public void abort() {
                request.cancel();
            }
        };
    }

    /** HttpClient closes its pool for good at an {@link Error}, but a worker outlives a lack of direct memory. */
    private synchronized void replace(CloseableHttpClient broken) {
        if (broken.equals(client)) {
            client = newClient();
            broken.close(CloseMode.IMMEDIATE);
        }
    }

    private static HttpUriRequestBase convert(SdkHttpRequest head, Optional<ContentStreamProvider> body) {
        HttpUriRequestBase request = new HttpUriRequestBase(head.method().name(), head.getUri());
        head.forEachHeader((name, values) -> values.forEach(value -> request.addHeader(name, value)));
        // HttpClient insists on setting this itself.
        request.removeHeaders(HttpHeaders.CONTENT_LENGTH);
        long length = head.firstMatchingHeader(HttpHeaders.CONTENT_LENGTH)
                .map(Long::valueOf)
                .orElse(-1L);
        body.ifPresent(content -> request.setEntity(new EntityTemplate(length, null, null, socket -> {
            try (InputStream bytes = content.newStream()) {
                IOUtils.copy(bytes, socket, WRITE_BYTES);
            }
        })));
        return request;
    }

    private static HttpExecuteResponse convert(ClassicHttpResponse response, HttpUriRequestBase request)
            throws IOException {
        SdkHttpResponse.Builder head =
                SdkHttpResponse.builder().statusCode(response.getCode()).statusText(response.getReasonPhrase());
        for (Header header : response.getHeaders()) {
            head.appendHeader(header.getName(), header.getValue());
        }
        // The connection returns to the pool when the body is closed, or at once if there is none.
        HttpEntity body = response.getEntity();
        return HttpExecuteResponse.builder()
                .response(head.build())
                .responseBody(body == null ? null : AbortableInputStream.create(body.getContent(), request::cancel))
                .build();
    }

    @Override
    public void close() {
        client.close(CloseMode.IMMEDIATE);
    }
}
