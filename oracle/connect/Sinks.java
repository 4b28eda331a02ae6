import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.mongodb.kafka.connect.sink.MongoSinkConfig;
import com.mysql.cj.conf.ConnectionUrl;
import com.wepay.kafka.connect.bigquery.utils.FieldNameSanitizer;
import io.debezium.bindings.kafka.KafkaDebeziumSinkRecord;
import io.debezium.connector.jdbc.JdbcSinkConnectorConfig;
import io.debezium.relational.TableId;
import java.io.File;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.iceberg.connect.IcebergSinkConfig;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.runtime.ConnectorConfig;
import org.apache.kafka.connect.runtime.TransformationStage;
import org.apache.kafka.connect.sink.SinkRecord;
import org.postgresql.Driver;

/** Puts records through Kafka Connect's transforms, then through a connector's own naming code. */
public final class Sinks {
    private Sinks() {}

    public static void main(String[] arguments) throws Exception {
        ObjectMapper json = new ObjectMapper();
        List<Object> answers = new ArrayList<>();
        for (JsonNode question : json.readTree(new File(arguments[0]))) {
            try {
                answers.add(Map.of("written", answer(question)));
            } catch (RuntimeException refusal) {
                answers.add(Map.of("refused", refusal.toString()));
            }
        }
        json.writeValue(new File(arguments[1]), answers);
    }

    private static List<Object> answer(JsonNode question) {
        Map<String, String> config = new HashMap<>(Map.of("name", "sink"));
        question.get("config").properties().forEach(e -> config.put(e.getKey(), e.getValue().asText()));
        // The worker's own reading of transforms, predicates and negate.
        List<TransformationStage<SinkRecord>> stages = new ConnectorConfig(null, config).transformationStages();
        List<Object> written = new ArrayList<>();
        for (JsonNode sample : question.get("records")) {
            SinkRecord record = record(config.get("topics"), sample);
            for (TransformationStage<SinkRecord> stage : stages) {
                record = record == null ? null : stage.apply(record);
            }
            if (record != null && record.value() != null) {
                written.add(write(config, record));
            }
        }
        return written;
    }

    private static SinkRecord record(String topic, JsonNode sample) {
        JsonNode value = sample.get("value");
        Schema schema = schema(value, sample.get("schemaName").asText());
        SinkRecord record = new SinkRecord(
                topic, 0, null, null, schema, value(value, schema), 0, 0L, TimestampType.CREATE_TIME);
        sample.get("headers").forEach(name -> record.headers().addString(name.asText(), "header"));
        return record;
    }

    private static Schema schema(JsonNode node, String name) {
        if (node.isArray()) {
            return SchemaBuilder.array(schema(node.get(0), null)).optional().build();
        }
        if (!node.isObject()) {
            return Schema.OPTIONAL_STRING_SCHEMA;
        }
        SchemaBuilder struct = SchemaBuilder.struct().name(name).optional();
        node.properties().forEach(e -> struct.field(e.getKey(), schema(e.getValue(), null)));
        return struct.build();
    }

    private static Object value(JsonNode node, Schema schema) {
        if (node.isArray()) {
            return List.of(value(node.get(0), schema.valueSchema()));
        }
        if (!node.isObject()) {
            return node.textValue();
        }
        Struct struct = new Struct(schema);
        schema.fields().forEach(field -> struct.put(field, value(node.get(field.name()), field.schema())));
        // A deleted row has a schema for `after`, and no value.
        if (schema.field("op") != null && "d".equals(struct.get("op"))) {
            struct.put("after", null);
        }
        return struct;
    }

    private static Object plain(Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(Sinks::plain).toList();
        }
        if (!(value instanceof Struct struct)) {
            return value == null ? "" : value.toString();
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        for (Field field : struct.schema().fields()) {
            fields.put(field.name(), plain(struct.get(field)));
        }
        return fields;
    }

    /** The tables, each as the parts of its name that the connector gives, and the row. */
    private static Object write(Map<String, String> config, SinkRecord record) {
        String topic = record.topic();
        Object row = plain(record.value());
        List<String> tables;
        switch (config.get("connector.class").replaceAll(".*\\.", "")) {
            case "JdbcSinkConnector" -> {
                return debezium(config, record);
            }
            case "SnowflakeSinkConnector" -> tables = List.of(snowflake(config, topic));
            case "MongoSinkConnector" -> tables = List.of(new MongoSinkConfig(config)
                    .getMongoSinkTopicConfig(topic).getNamespaceMapper().getNamespace(record, null).getFullName());
            case "IcebergSinkConnector" -> tables = new IcebergSinkConfig(config).tables();
            case "BigQuerySinkConnector" -> {
                tables = List.of(FieldNameSanitizer.sanitizeName(topic));
                row = row instanceof Map<?, ?> fields ? sanitized(fields) : row;
            }
            default -> tables = List.of(topic);
        }
        return Map.of("tables", tables, "row", row, "key", plain(record.key()));
    }

    /** By reflection, since the manifest of Snowflake's jar makes javac warn. */
    private static String snowflake(Map<String, String> config, String topic) {
        try {
            Class<?> utils = Class.forName("com.snowflake.kafka.connector.Utils");
            String text = config.get("snowflake.topic2table.map");
            Object map = text == null ? Map.of() : utils.getMethod("parseTopicToTableMap", String.class).invoke(null, text);
            if (map == null) {
                throw new IllegalArgumentException("the connector refuses the map");
            }
            return (String) utils.getMethod("tableName", String.class, Map.class).invoke(null, topic, map);
        } catch (InvocationTargetException refusal) {
            throw new IllegalArgumentException(refusal.getCause());
        } catch (ReflectiveOperationException missing) {
            throw new LinkageError("Snowflake's jar lacks a method", missing);
        }
    }

    @SuppressWarnings("unchecked")
    private static Object sanitized(Map<?, ?> fields) {
        return FieldNameSanitizer.replaceInvalidKeys((Map<String, Object>) fields);
    }

    private static Object debezium(Map<String, String> settings, SinkRecord original) {
        JdbcSinkConnectorConfig config = new JdbcSinkConnectorConfig(settings);
        KafkaDebeziumSinkRecord record = new KafkaDebeziumSinkRecord(original, config.cloudEventsSchemaNamePattern());
        String name = config.getCollectionNamingStrategy().resolveCollectionName(record, config.getCollectionNameFormat());
        List<String> parts = new ArrayList<>(List.of(TableId.parseParts(name)));
        String url = settings.get("connection.url");
        List<String> outer = new ArrayList<>();
        if (url.startsWith("jdbc:mysql:")) {
            outer.add(ConnectionUrl.getConnectionUrlInstance(url, null).getMainHost().getDatabase());
        } else {
            Properties read = Driver.parseURL(url, null);
            outer.addAll(List.of(read.getProperty("PGDBNAME"), read.getProperty("currentSchema", "public")));
        }
        parts.addAll(0, outer.subList(0, Math.max(0, outer.size() + 1 - parts.size())));
        Map<Object, Object> row = new LinkedHashMap<>();
        if (!record.isDelete()) {
            Struct key = record.getFilteredKey(config.getPrimaryKeyMode(), config.getPrimaryKeyFields(), config.getFieldFilter());
            for (Struct part : new Struct[] {record.getFilteredPayload(config.getFieldFilter()), key}) {
                if (plain(part) instanceof Map<?, ?> fields) {
                    row.putAll(fields);
                }
            }
        }
        return Map.of("tables", List.of(String.join(".", parts)), "row", row, "key", "");
    }
}
