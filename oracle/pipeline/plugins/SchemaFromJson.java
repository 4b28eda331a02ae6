import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.Converter;

/** Gives plain JSON, which streamt's jobs write, the schema that a JDBC sink needs. */
public class SchemaFromJson implements Converter {
  private final ObjectMapper mapper = new ObjectMapper();
  private final JsonConverter json = new JsonConverter();

  @Override
  public void configure(Map<String, ?> settings, boolean isKey) {
    json.configure(Map.of("schemas.enable", true), isKey);
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte[] bytes) {
    if (bytes == null) {
      return SchemaAndValue.NULL;
    }
    try {
      JsonNode value = mapper.readTree(bytes);
      var envelope = Map.of("schema", json.asJsonSchema(schema(value)), "payload", value);
      return json.toConnectData(topic, mapper.writeValueAsBytes(envelope));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private static Schema schema(JsonNode value) {
    if (value.isObject()) {
      var struct = SchemaBuilder.struct().optional();
      value.properties().forEach(field -> struct.field(field.getKey(), schema(field.getValue())));
      return struct.build();
    }
    if (value.isArray()) {
      return SchemaBuilder.array(schema(value.path(0))).optional().build();
    }
    return value.isIntegralNumber() ? Schema.OPTIONAL_INT64_SCHEMA : Schema.OPTIONAL_STRING_SCHEMA;
  }

  @Override
  public byte[] fromConnectData(String topic, Schema schema, Object value) {
    throw new UnsupportedOperationException("only sinks use this converter");
  }
}
