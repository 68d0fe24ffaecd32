package io.dovetail.worker.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.http.HttpServer;
import io.dovetail.worker.tls.ServerTls;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URI;
import org.junit.jupiter.api.Test;

class WebPageTest {
    @Test
    void servesItsOwnFilesUnderAStrictPolicyAndNoOthers() throws Exception {
        try (HttpServer server =
                HttpServer.start(new InetSocketAddress("127.0.0.1", 0), WebPage.routes(), Keys.NONE, ServerTls.OFF)) {
            assertThat(get(server, "/").getContentType()).isEqualTo("text/html; charset=utf-8");
            assertThat(get(server, "/ui/main.js").getContentType()).startsWith("text/javascript");
            assertThat(get(server, "/").getHeaderField("content-security-policy"))
                    .contains("default-src 'none'", "frame-ancestors 'none'")
                    .doesNotContain("unsafe");
            for (String name :
                    new String[] {"none.js", "WebPage.class", "..%2Fweb%2Fmain.js", "..%2Fapi%2Fopenapi.yaml"}) {
                assertThat(get(server, "/ui/" + name).getResponseCode())
                        .as(name)
                        .isEqualTo(404);
            }
        }
    }

    private static HttpURLConnection get(HttpServer server, String path) throws Exception {
        return (HttpURLConnection)
                URI.create("http://127.0.0.1:" + server.port() + path).toURL().openConnection();
    }
}
