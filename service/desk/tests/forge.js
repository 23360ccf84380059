// Small inert files for the desk to show.
import { crc32, deflateSync } from "node:zlib";

function littleEndian(...fields) {
  return Buffer.concat(
    fields.map(([width, value]) => {
      const bytes = Buffer.alloc(width);
      bytes.writeUIntLE(value, 0, width);
      return bytes;
    }),
  );
}

/** A zip of `{name: content}`, stored. Those named in `encrypted` only claim to be. */
export function zip(members, encrypted = []) {
  const [locals, directory] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(members)) {
    const [name, data] = [Buffer.from(path), Buffer.from(content)];
    const flags = 0x800 | Number(encrypted.includes(path));
    const shared = littleEndian(
      [2, 20],
      [2, flags],
      [2, 0],
      [2, 0],
      [2, 0x21],
      [4, crc32(data)],
      [4, data.length],
      [4, data.length],
      [2, name.length],
      [2, 0],
    );
    const local = Buffer.concat([Buffer.from("PK\x03\x04"), shared, name, data]);
    directory.push(
      Buffer.concat([
        Buffer.from("PK\x01\x02\x14\x00"),
        shared,
        Buffer.alloc(10),
        littleEndian([4, offset]),
        name,
      ]),
    );
    locals.push(local);
    offset += local.length;
  }
  const listing = Buffer.concat(directory);
  const end = littleEndian(
    [4, 0],
    [2, locals.length],
    [2, locals.length],
    [4, listing.length],
    [4, offset],
    [2, 0],
  );
  return Buffer.concat([...locals, listing, Buffer.from("PK\x05\x06"), end]);
}

function chunk(type, data) {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

/** A PNG whose pixels are `colourAt(x, y)`, as [red, green, blue]. */
export function png(width, height, colourAt) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]);
  header.writeUInt32BE(width, 0);
  header.writeUInt32BE(height, 4);
  const row = (y) =>
    Buffer.from([0, ...Array.from({ length: width }, (_, x) => colourAt(x, y)).flat()]);
  const pixels = Buffer.concat(Array.from({ length: height }, (_, y) => row(y)));
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", header),
    chunk("IDAT", deflateSync(pixels)),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
