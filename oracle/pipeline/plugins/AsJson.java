import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;

/** Turns a record's value into JSON text, so that a file sink's lines can be read by field. */
public class AsJson implements Transformation<SinkRecord> {
  private final JsonConverter json = new JsonConverter();

  @Override
  public void configure(Map<String, ?> settings) {
    json.configure(Map.of("schemas.enable", false), false);
  }

  @Override
  public SinkRecord apply(SinkRecord record) {
    byte[] bytes = json.fromConnectData(record.topic(), record.valueSchema(), record.value());
    String text = bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    return record.newRecord(record.topic(), record.kafkaPartition(), null, null, null, text, null);
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef();
  }

  @Override
  public void close() {}
}
